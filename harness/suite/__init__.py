"""What is raced: settings, problems and solvers, from TOML, flags or Python."""
