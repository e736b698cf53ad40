"""IF-THEN rules for scikit-learn."""

from dataclasses import dataclass
from typing import Any

from clearwood.estimators.base import Classifier
from clearwood.estimators.wrapping import Wrapper


@dataclass(kw_only=True, repr=False, eq=False)
class TreeRulesClassifier(Wrapper):
    """Rules read off a decision tree.

    Parameters
    ----------
    estimator : any Clearwood estimator of one tree. By default C4.5, with each gap sent down one
        branch so that rules can say where it goes.
    simplify : drop the conditions and the rules that do not pay, and put the rest in order.
        ``False`` gives one rule for each leaf, exactly one of which holds for any row.
    random_state : seeds a tree that draws at random. The default one does not.
    """

    _name = "tree-rules"

    simplify: bool = True
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class FoilClassifier(Classifier):
    """Textbook sequential covering: an ordered list of rules, each grown by FOIL gain.

    Parameters
    ----------
    prune : grow each rule on two thirds of the rows, and prune it on the rest.
    random_state : seeds the rows that pruning holds out.
    """

    _name = "foil"

    prune: bool = True
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class RipperClassifier(Classifier):
    """Cohen's RIPPER, for any number of classes: a short ordered list of rules.

    Parameters
    ----------
    n_optimizations : the passes in which each rule is set against a replacement and a revision.
    random_state : seeds the rows that pruning holds out.
    """

    _name = "ripper"

    n_optimizations: int = 2
    random_state: Any = 0
