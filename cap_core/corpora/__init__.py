"""Where items come from: WordNet, users' tables, and the downloads behind them."""
