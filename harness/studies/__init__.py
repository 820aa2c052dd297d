"""Studies: each races a shipped suite and judges a textbook claim by the measurements."""
