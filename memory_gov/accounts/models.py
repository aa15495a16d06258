from django.db import models


class CacheEntry(models.Model):
    """The table behind Django's database cache. As a model it is made by `migrate`, with no step of its own."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key
