"""Django's database back ends, each with a direct way in for `core/statements.py`."""
