from memory_gov.core.chores import chore, while_serving
from reviews.learning.services.drafting import compose_overdue_drafts
from reviews.learning.services.experience import expire_stale_episodes
from reviews.learning.task_queue import task_queue

chore(every=60)(expire_stale_episodes)
chore(every=60)(compose_overdue_drafts)
while_serving()(task_queue)
