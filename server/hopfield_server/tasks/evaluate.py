"""The evaluation of a network. The core says how to slice one, and how to add up the slices."""

import json
from collections.abc import Iterator, Sequence

from hopfield.v1 import hopfield_pb2 as pb
from hopfield.wire import InvalidArgument, Rule, limits
from hopfield_core import EvaluationCounts, merge_evaluation, plan_evaluation
from hopfield_server import checks
from hopfield_server.tasks.planner import CallContext, Planner
from hopfield_server.tasks.recall_options import USUAL_ITERATIONS
from hopfield_storage.v1 import records_pb2 as records

DEFAULT_NOISE = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
DEFAULT_PROBES = 300


class EvaluationPlanner(Planner[pb.EvaluateRequest]):
    def __init__(self, context: CallContext, first: pb.EvaluateRequest) -> None:
        super().__init__(context, first)
        checks.not_empty(self.version)
        checks.has_patterns(self.version, "evaluate")
        limits.NOISE_LEVELS.check(len(first.noise))
        limits.EVALUATION_PROBES.check(first.probes)
        for noise in first.noise:
            if not 0 <= noise <= 1:
                raise InvalidArgument(
                    f"noise is the share of flipped neurons, not {noise}: give one from 0 to 1"
                )
        if first.HasField("probes") and first.probes == 0:
            raise InvalidArgument("probes is 0: ask for at least 1")
        self._request = pb.EvaluateRequest(
            noise=first.noise or DEFAULT_NOISE, probes=first.probes or DEFAULT_PROBES, seed=first.seed
        )

    def tasks(
        self, request: pb.EvaluateRequest, workers: int, most_tasks: int | None = None
    ) -> Iterator[bytes]:
        version, request = self.version, self._request
        seconds = USUAL_ITERATIONS * version.iteration_seconds
        for each in plan_evaluation(
            version.layout.bits, version.pattern_count, len(request.noise), request.probes, seconds
        ):
            task = self._new_task()
            task.evaluate.CopyFrom(records.EvaluationTask(request=request, **vars(each)))
            yield task.SerializeToString()

    def merge(self, responses: Sequence[bytes]) -> bytes:
        answers = list(map(records.EvaluationAnswer.FromString, responses))
        labels = {index: label for answer in answers for index, label in answer.labels.items()}
        noise = list(self._request.noise)
        scores = merge_evaluation(
            (EvaluationCounts(**json.loads(answer.counts)) for answer in answers),
            self.version.model,
            noise=noise,
            unstable=bool(self.version.record.unstable.chunks),
            real=self.version.real,
        )

        def couple(first: int, second: int, distance: float = 0) -> pb.EvaluateResponse.Couple:
            pair = pb.EvaluateResponse.Couple(first=labels[first], second=labels[second])
            if self.version.real:
                pair.real_distance = distance
            else:
                pair.distance = int(distance)
            return pair

        levels = [
            pb.EvaluateResponse.Level(
                noise=share,
                recall=scores.recall[level],
                optimum=scores.optimum[level],
                erased_recall=scores.erased_recall[level],
                erased_optimum=scores.erased_optimum[level],
            )
            for level, share in enumerate(noise)
        ]
        return pb.EvaluateResponse(
            network=self.version.network,
            levels=levels,
            near_duplicates=[couple(*each) for each in scores.near_duplicates],
            conflicts=[couple(*each) for each in scores.conflicts],
            suggestion=Rule.number(scores.suggestion),
            strangers_familiar=scores.strangers_familiar,
            strangers_labelled=scores.strangers_labelled,
            max_distance=scores.max_distance,
        ).SerializeToString()
