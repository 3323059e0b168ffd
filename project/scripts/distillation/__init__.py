"""The bundled models: teacher training data, distillation and export."""
