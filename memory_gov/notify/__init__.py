"""E-mail and webhooks, following the audit chain."""
