"""The best model that fits on a page, for scikit-learn."""

from sklearn.utils.validation import check_is_fitted

from clearwood.arrays import Floats
from clearwood.estimators.base import Classifier, adapts


@adapts("auto", seeded=True)
class AutoClassifier(Classifier):
    """The best model that fits on a page, whether a tree, a card or rules.

    Each is tried on held-out training rows, and the best is fitted to them all. Where two are level
    it takes the smaller. ``model_`` is an ordinary model, which says what was chosen, by how much,
    and what a black box gained. A learner that cannot obey a setting stays out.

    Parameters
    ----------
    max_size : int
        The most leaves, lines or rules.
    metric : str or None
        What to choose by, such as ``"auc"``, ``"accuracy"`` or ``"log_loss"``. ``None`` is
        accuracy, or the cost where there are `costs`, and with two classes also the AUC: 0.01 of
        that counts as much as 2 points of accuracy, or 5% of the cost.
    min_samples_leaf : float
        The fewest rows in a leaf or on a line; below 1, a share of all the rows.
    monotone : dict, "auto" or None
        ``{"debt": "rising", "income": "falling"}``: how the risk of `positive` may move as a
        numeric, ordinal or date column grows. ``"auto"``, for one column or for all, takes the
        direction from the data. Only a card obeys ``"peak"`` and ``"valley"``.
    special_values : dict, list or None
        ``{"months": [-7, -8]}``: codes among a column's numbers, which only a card keeps apart.
    bins : dict or None
        Fixes those columns' lines, as in :class:`ScorecardClassifier`. Only a card obeys it.
    max_columns : int or None
        The most columns that are used. Only a card obeys it.
    max_points : int or None
        Asks for a card to add up by hand, with no more points than this on a line.

    Attributes
    ----------
    chosen_ : str
        The name of the learner that made ``model_``: ``"compact"``, ``"scorecard"`` or
        ``"ripper"``. ``model_.to_dict()["choice"]`` has the figures.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of what the model learned.

    References
    ----------
    - Cawley and Talbot (2010). On over-fitting in model selection and subsequent selection bias in
      performance evaluation. Journal of Machine Learning Research 11, 2079-2107.

    Examples
    --------
    >>> import numpy as np
    >>> import clearwood as cw
    >>> X = np.random.default_rng(0).normal(size=(400, 4))
    >>> cw.AutoClassifier().fit(X, X.sum(axis=1) > 0).chosen_
    'scorecard'
    >>> cw.AutoClassifier().fit(X, X[:, 0] * X[:, 1] > 0).chosen_
    'compact'
    """

    @property
    def chosen_(self) -> str:
        """The name of the learner that made ``model_``."""
        check_is_fitted(self)
        assert self.model_.choice is not None
        return self.model_.choice.chosen

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of what the model learned."""
        check_is_fitted(self)
        return self._per_input_column(self.model_.importances)
