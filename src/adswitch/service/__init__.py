"""The live service: `ledger` keeps decisions and rewards, `web` speaks HTTP."""
