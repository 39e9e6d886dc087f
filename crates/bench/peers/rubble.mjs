// The figures of the rubble workload, which both Node drivers build from.

const CELLS = 100;

const height = (x, z) => 0.002 * (x * x + z * z) + 0.15 * Math.sin(x) * Math.cos(z);

// The ground: rows of vertices from -Z to +Z, each from -X to +X, and two triangles a cell, facing up.
export function terrain() {
  const vertices = [], triangles = [];
  for (let row = 0; row <= CELLS; row++) {
    for (let column = 0; column <= CELLS; column++) {
      const x = column - CELLS / 2, z = row - CELLS / 2;
      vertices.push([x, height(x, z), z]);
      if (row === CELLS || column === CELLS) continue;
      const corner = row * (CELLS + 1) + column, nextRow = corner + CELLS + 1;
      triangles.push([corner, nextRow, corner + 1], [corner + 1, nextRow, nextRow + 1]);
    }
  }
  return { vertices, triangles };
}

export const HULL = Array.from({ length: 12 }, (_, k) => [0.45 * Math.cos(2.4 * k), 0.06 * k - 0.33, 0.45 * Math.sin(2.4 * k)]);

export const place = (i) => [1.5 * (i % 40) - 29.3, 4, 1.5 * Math.floor(i / 40) - 18.1];

export const isUnder = (x, y, z) => y < height(x, z);
