"""MTurk, on its last published contract. AWS announced that it would close on 2026-09-30."""
