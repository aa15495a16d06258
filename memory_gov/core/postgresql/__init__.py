"""Django's PostgreSQL back end, with a way to send several prepared statements in one round trip."""
