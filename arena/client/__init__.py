"""A team's side of a competition. It needs no Ray, and nothing that only Linux has."""
