"""AdSwitch for any number of arms (Auer, Gajane and Ortner, COLT 2019).

Episode ℓ = 1, 2, … begins with no data and every arm good. A suffix is a stretch of the episode that ends
now. An arm's n rewards in a stretch give it the interval mean ± √(2 ln T / n). Each round:

1. Each bad arm, at each scale d = 1/2, 1/4, … down to a sixteenth of its gap, takes on a debt of ⌈2 ln T /
   d²⌉ pulls with probability d √(ℓ / (K T ln T)). Debts run side by side, so the longest counts.
2. Of the arms that are good or in debt, the one that has waited longest is pulled.
3. A new episode begins if two intervals of a good arm are disjoint, or if a bad arm's interval on a suffix
   lies more than a quarter of its gap from the mean that it was evicted with.
4. Otherwise a good arm turns bad if, on a suffix in which it has n ≥ 2 pulls, it trails the best good arm by
   more than √(c1 ln T / (n − 1)). It keeps its mean and its gap on that suffix.

Where the paper leaves a choice:

- The longest suffix that evicts an arm gives its mean and gap.
- All arms of a round are judged against the same good arms. If none would stay, the best mean does.
- Waiting times carry over into a new episode. At the start, arms go in the order of the list.
- Choices move the turns and pay off debts at once, while rewards evict and restart when they arrive. A reward
  for an arm that has since turned bad counts as that bad arm's. Those of an ended episode are ignored.
- Past the horizon, the root in step 1 is capped at 1.

Every test is exact. On average a round costs O(ln K + ln T), and O(K) or more only while many arms are about
to be evicted together. An arm takes about 1.3 kB. While two or more arms are good, each of their pulls takes
up to 1 byte for clicks and 17 for other rewards. Drift without noise takes up to 64 bytes per arm and lap.
"""

from adswitch.policies.switching.adswitch_k.policy import AdSwitchK

__all__ = ["AdSwitchK"]
