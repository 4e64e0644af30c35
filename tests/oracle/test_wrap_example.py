"""The example that wraps a loaded model agrees with scikit-learn."""

import numpy as np
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from support import check, evaluate, run


def test_wrapped_classifier(bin_dir, tmp_path):
    features, labels = load_iris(return_X_y=True)
    scaler = StandardScaler().fit(features)
    scaled = scaler.transform(features).astype(np.float32)
    classifier = LogisticRegression().fit(scaled, labels)
    network = to_onnx(classifier, scaled[:1], target_opset=13, options={"zipmap": False})
    (tmp_path / "in.onnx").write_bytes(network.SerializeToString())

    mean, deviation = (",".join(map(str, numbers)) for numbers in (scaler.mean_, scaler.scale_))
    wrapped = tmp_path / "out.onnx"
    run(bin_dir / "example_wrap", tmp_path / "in.onnx", wrapped, f"--mean={mean}", f"--deviation={deviation}")
    check(wrapped)
    label, scores = evaluate(wrapped, {"features": features.astype(np.float32)})
    np.testing.assert_array_equal(label, classifier.predict(scaled))
    np.testing.assert_allclose(scores, classifier.predict_proba(scaled), atol=1e-5)
