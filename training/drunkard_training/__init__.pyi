# mypy: disable-error-code=attr-defined
# lazy_loader takes only our own modules, so three of drunkard_env's types come by way of them.
from .evaluation.comparison import compare as compare
from .evaluation.measuring import AgentView as AgentView
from .evaluation.measuring import Wrappers as Wrappers
from .evaluation.measuring import evaluate as evaluate
from .evaluation.ranking import Comparison as Comparison
from .evaluation.ranking import Pair as Pair
from .evaluation.ranking import Standing as Standing
from .evaluation.result import Outcomes as Outcomes
from .evaluation.result import Result as Result
from .evaluation.statistics import Verdict as Verdict
from .learning.rank_policy import RankPolicy as RankPolicy
from .learning.run import Run as Run
from .learning.summary import SettingResult as SettingResult
from .learning.summary import Sweep as Sweep
from .learning.training import train as train
from .learning.vec_env import DrunkardVecEnv as DrunkardVecEnv
from .reviewing.picks import Pick as Pick
from .reviewing.reports import GameReview as GameReview
from .reviewing.reports import PolicyReview as PolicyReview
from .reviewing.reviews import review as review
