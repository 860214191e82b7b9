"""A stored study's Run tab: its steps from design to paper, and the work behind them."""
