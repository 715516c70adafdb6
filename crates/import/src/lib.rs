//! Imports ONNX and QONNX models as specs.
