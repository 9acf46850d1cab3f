"""An analysis chosen for a table and carried out. Every face of the program computes through here."""
