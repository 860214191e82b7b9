from django.dispatch import Signal

# Sent with `participant`, their number, inside the transaction that erases them.
erased = Signal()
