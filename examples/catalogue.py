"""A catalogue behind another service: a shop that finds its products by the hash of a photograph.

With `hopfield up` running:

python examples/catalogue.py [HOST:PORT]
"""

import hashlib
import sys

import numpy as np

import hopfield

NETWORK = "example-products"
HASH_BITS = 256


class Shop:
    """It keeps nothing itself. The network holds each product's hash, number and details."""

    def __init__(self, memory: hopfield.Client) -> None:
        self._memory = memory
        # This makes an empty network, and leaves one that exists as it is.
        memory.store(NETWORK, np.zeros((0, HASH_BITS), bool))

    def put(self, number: str, photo_hash: str, **details: object) -> None:
        """Adds a product or replaces it. No caller of `identify` finds it missing in between."""
        self._memory.store(
            NETWORK, hopfield.unpack([photo_hash]), labels=[number], metadata=[details], replace=True
        )

    def withdraw(self, *numbers: str) -> None:
        self._memory.forget(NETWORK, numbers, missing_ok=True)

    def price(self, number: str) -> object:
        found = self._memory.patterns(NETWORK, labels=[number])
        return found.metadata[0]["price"] if len(found) else None

    def identify(self, photo_hash: str) -> str:
        result = self._memory.recall(NETWORK, hopfield.unpack(photo_hash))
        if result.familiarity != "familiar":
            return "not one of ours"
        return f"{result.label}, {result.metadata['name']} at {result.metadata['price']}"


def photograph(subject: str, smudge: int = 0) -> str:
    """Stands in for a perceptual hash, in which two photographs of one thing differ in a few bits."""
    return f"{int(hashlib.sha256(subject.encode()).hexdigest(), 16) ^ smudge:064x}"


def main(target: str = "localhost:50051") -> None:
    smudge = 0x10004000200080001
    with hopfield.Client(target) as memory:
        shop = Shop(memory)
        print("before opening:", shop.identify(photograph("kettle")))

        shop.put("K-1", photograph("kettle"), name="kettle", price=30)
        shop.put("T-2", photograph("toaster"), name="toaster", price=45)
        shop.put("L-3", photograph("lamp"), name="lamp", price=20)
        print("a kettle:", shop.identify(photograph("kettle", smudge)))
        print("a bicycle:", shop.identify(photograph("bicycle")))

        shop.put("K-1", photograph("red kettle"), name="red kettle", price=35)
        print("the new kettle:", shop.identify(photograph("red kettle", smudge)))
        print("the old kettle:", shop.identify(photograph("kettle", smudge)))

        shop.withdraw("T-2", "never-sold")
        print("prices:", shop.price("L-3"), shop.price("T-2"))
        memory.delete(NETWORK)


main(*sys.argv[1:])
