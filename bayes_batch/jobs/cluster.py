"""The command's work sent to a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bayes_batch.errors import UsageError
from bayes_batch.parallel import running_on


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Have the workers of a scheduler, or of a `local` cluster, compute and render the blocks."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise UsageError('--scheduler needs Dask. Install this package with its extra: ".[dask]".') from None
    with ExitStack() as stack:
        if address == "local":
            local = LocalCluster(host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL)
            address = stack.enter_context(local).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=10))
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise UsageError(f"No Dask scheduler with a worker answers at {address}: {error}") from None
        with running_on(client.get_executor(pure=False), sum(client.nthreads().values())):
            yield
