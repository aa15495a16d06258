from memory_gov.access.api.idempotency import forget_old_answers
from memory_gov.core.chores import chore

chore(every=600)(forget_old_answers)
