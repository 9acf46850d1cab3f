"""From pandas frames to tables and back."""
