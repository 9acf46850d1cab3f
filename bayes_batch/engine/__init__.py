"""An analysis chosen for a table and carried out. The command, pandas and Dask all compute through here."""
