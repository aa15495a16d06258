from memory_gov.core.chores import chore
from memory_gov.ops.erasure import residue
from memory_gov.ops.erasure.retention import apply_retention

chore(every=600)(apply_retention)
chore(every=60)(residue.clear)
