"""The supervising side of a race: workers, their data, and which run comes next."""
