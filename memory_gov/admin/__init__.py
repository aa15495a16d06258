"""The Django admin as an audit browser: read-only, and confined to the member's projects, superusers included."""
