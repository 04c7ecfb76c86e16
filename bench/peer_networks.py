"""ONNX Runtime and scikit-learn, on the shapes of photoz's networks."""

import time
import warnings
from itertools import pairwise

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from catalogue import Answer, Catalogue
from timing import rate

# The committee of release 0.1.0, which is as accurate as the present one.
DENSITY_WIDTHS = (24, 64, 64, 64, 32, 17)
MEMBERS = 5

warnings.simplefilter("ignore", ConvergenceWarning)


def density_committee() -> float:
    """Rows per CPU-second of five SiLU networks in one ONNX graph, at the best of several batch sizes."""
    rng = np.random.default_rng(0)
    nodes, weights, outputs = [], [], []
    for member in range(MEMBERS):
        x = "x"
        for layer, (into, out) in enumerate(pairwise(DENSITY_WIDTHS), 1):
            y = f"{member}.{layer}"
            for name, shape in ((f"{y}.w", (into, out)), (f"{y}.b", (out,))):
                weights.append(numpy_helper.from_array(rng.normal(0, into**-0.5, shape).astype("f4"), name))
            nodes.append(helper.make_node("Gemm", [x, f"{y}.w", f"{y}.b"], [y]))
            x = y
            if layer < len(DENSITY_WIDTHS) - 1:
                x = f"{y}.silu"
                nodes += [helper.make_node("Sigmoid", [y], [f"{y}.s"]), helper.make_node("Mul", [y, f"{y}.s"], [x])]
        outputs.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, [None, DENSITY_WIDTHS[-1]]))
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, DENSITY_WIDTHS[0]])]
    graph = helper.make_graph(nodes, "committee", inputs, outputs, weights)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

    def at(rows: int) -> float:
        feed = {"x": rng.normal(size=(rows, DENSITY_WIDTHS[0])).astype("f4")}
        return rate(lambda: session.run(None, feed), rows)

    return max(at(rows) for rows in (256, 1024, 4096))


def lbfgs_iteration() -> float:
    """CPU-seconds of one L-BFGS iteration of a 5:6:6:6:1 network on 10,000 rows, in the faster precision."""
    x = np.random.default_rng(0).normal(size=(10_000, 5))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    times = []
    for precision in ("f4", "f8") * 2:
        network = MLPRegressor(hidden_layer_sizes=(6, 6, 6), activation="logistic", solver="lbfgs", random_state=0)
        start = time.process_time()
        network.set_params(max_iter=100, tol=0).fit(x.astype(precision), y.astype(precision))
        times.append((time.process_time() - start) / int(network.n_iter_))
    return min(times)


def perceptrons(train: Catalogue, test: Catalogue) -> Answer:
    """The mean of five 64:64:32 perceptrons on a magnitude, adjacent colours and log errors."""
    start = time.process_time()
    scaler = StandardScaler().fit(train.features())
    x, centre, scale = scaler.transform(train.features()), train.z.mean(), train.z.std()
    settings = {"learning_rate_init": 3e-3, "alpha": 0.01, "early_stopping": True, "n_iter_no_change": 20}
    members = [
        MLPRegressor(hidden_layer_sizes=(64, 64, 32), random_state=seed, **settings).fit(x, (train.z - centre) / scale)
        for seed in range(MEMBERS)
    ]
    trained = time.process_time()
    x = scaler.transform(test.features())
    z = centre + scale * np.mean([member.predict(x) for member in members], axis=0)
    return Answer(z_phot=z, z_mean=z, training=trained - start, estimating=time.process_time() - trained)
