"""Every source of lessons. None of them writes memory: each ends in a proposal."""
