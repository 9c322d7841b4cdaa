"""What SciPy and NumPy make of the same input."""

import numpy as np
from scipy import ndimage


def components(mask, connectivity=8, min_area=0):
    """Labels, area, bbox and centroid."""
    structure = ndimage.generate_binary_structure(2, connectivity // 4)
    labels, _ = ndimage.label(mask, structure)
    labels, count = ndimage.label(
        mask & (np.bincount(labels.ravel()) >= min_area)[labels], structure
    )
    area = np.bincount(labels.ravel(), minlength=count + 1)[1:]
    bbox = [(y.start, x.start, y.stop, x.stop) for y, x in ndimage.find_objects(labels)]
    sums = [np.bincount(labels.ravel(), at.ravel(), count + 1)[1:] for at in np.indices(mask.shape)]
    return labels, area, np.reshape(bbox, (count, 4)), np.stack(sums, 1) / area[:, None]


def assert_table(found, get, expected):
    labels, area, bbox, centroid = expected
    assert get(found.count) == len(area)
    np.testing.assert_array_equal(get(found.labels), labels)
    np.testing.assert_array_equal(get(found.area), area)
    np.testing.assert_array_equal(get(found.bbox), bbox)
    np.testing.assert_array_equal(get(found.centroid), centroid)
