"""The peers' counterparts of our policies."""


def pymab_policy(name, arms):
    import pymab.policies

    return getattr(pymab.policies, f"{PYMAB[name]}Policy")(n_arms=arms)


PYMAB = {
    "tracker": "CUSUMUCB",
    "ucb": "UCB",
    "thompson": "BernoulliThompsonSampling",
    "uniform": "Random",
    "successive-elimination": "SuccessiveElimination",
    "median-elimination": "MedianElimination",
    "klucb": "KLUCB",
    "glr-klucb": "CUSUMUCB",
    "cusum-klucb": "CUSUMUCB",
    "sliding-window-klucb": "SlidingWindowUCB",
    "discounted-klucb": "DiscountedUCB",
    "discounted-thompson": "DiscountedBernoulliThompsonSampling",
    "exp3s": "EXP3",
}


def river_policy(name):
    from river import bandit, proba

    return bandit.UCB(delta=1) if name == "ucb" else bandit.ThompsonSampling(proba.Beta())
