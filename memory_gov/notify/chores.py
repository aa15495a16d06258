from memory_gov.core.chores import chore
from memory_gov.notify import outbox, reminders, sending

SENDERS = 3  # Each takes one channel at a time, so a slow receiver does not hold up the others.

chore(every=2)(outbox.collect)
chore(every=60)(reminders.note_lessons_due)
chore(every=3600)(outbox.prune)
for _ in range(SENDERS):
    chore(every=2)(sending.send_due)
