import numpy as np
import pytest
import references


@pytest.mark.parametrize("preset", references.PRESETS)
def test_the_presets_move_as_recorded(preset):
    recorded = np.load(references.FILE)[preset]
    np.testing.assert_allclose(references.trajectory(preset), recorded, atol=2e-3)
