"""Tables of any make as a Dataset: typed for training, or matched to a model, and encoded."""

from c45jit.data.dataset import Dataset

__all__ = ["Dataset"]
