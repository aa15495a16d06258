"""The whole database as one file that either kind of database can load."""
