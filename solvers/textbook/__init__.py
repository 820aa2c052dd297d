"""The classical algorithms, each an endless iterator over the centred problem."""
