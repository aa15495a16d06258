"""What is asked and ruled: proposals, votes, constraints, the gate, policy and the brief."""
