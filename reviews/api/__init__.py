from ninja import Router

from reviews.api import brief, constraints, gate, proposals, votes

router = Router()
for module in (gate, proposals, votes, constraints, brief):
    router.add_router("", module.router)
