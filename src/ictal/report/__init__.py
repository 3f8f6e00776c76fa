"""Every sentence and chart about results. It reads the content of ``results.json``, and computes no score."""
