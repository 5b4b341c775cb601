"use strict";
// Plays recorded frames over the plan. report/viewer.py packs them.
(async () => {
  const $ = (name) => document.getElementById(`viewer-${name}`);
  const scene = JSON.parse($("scene").textContent);
  const canvas = $("canvas"), pen = canvas.getContext("2d");
  const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#1f2933", "#b8ac00", "#8c6d31", "#6a3d9a"];
  const SPEEDS = [[0.2, "#4a1486"], [0.5, "#cc4c02"], [0.9, "#fe9929"], [1.3, "#56b4e9"], [Infinity, "#0072b2"]];
  const LINES = { entrance: "#009e73", gates: "#0072b2", platform_edge: "#1f2933", service: "#8c6d31", one_way: "#56b4e9" };
  const MOST_LIVE_POINTS = 6e6, OVERLAY_M = 1;
  const frames = [], view = { x: 0, y: 0, scale: 1 };
  let now = 0, playing = false, chosen = null, track = [], shown = [], lastTick = 0, isStale = true;

  async function unpack(packed) {
    const buffer = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    const [count, points, hasForces] = new Int32Array(buffer, 0, 3);
    const times = new Int32Array(buffer, 12, count), sizes = new Int32Array(buffer, 12 + 4 * count, count);
    let offset = 12 + 8 * count;
    const column = (Type) => {
      const values = new Type(points), bytes = new Uint8Array(values.buffer), width = Type.BYTES_PER_ELEMENT;
      for (let plane = 0; plane < width; plane++, offset += points) {
        const source = new Uint8Array(buffer, offset, points);
        for (let row = 0; row < points; row++) bytes[row * width + plane] = source[row];
      }
      return values;
    };
    const all = { id: column(Int32Array), x: column(Uint16Array), y: column(Uint16Array), level: column(Int16Array),
      regime: column(Uint8Array), felt: column(Uint8Array), density: column(Uint8Array) };
    if (hasForces) Object.assign(all, { fx: column(Int8Array), fy: column(Int8Array) });
    const people = scene.groups.type.of.length, lastX = new Uint16Array(people), lastY = new Uint16Array(people);
    for (let row = 0, id = 0; row < points; row++) {
      id = all.id[row] += id;
      lastX[id] = all.x[row] += lastX[id];
      lastY[id] = all.y[row] += lastY[id];
    }
    for (let number = 0, first = 0; number < count; first += sizes[number++]) {
      const frame = { t: times[number] / 1000 };
      for (const name in all) frame[name] = all[name].subarray(first, first + sizes[number]);
      frames.push(frame);
    }
    if (count) $("forces").parentElement.hidden = !hasForces;
    if (frames.length) Object.assign($("time"), { min: frames[0].t, max: frames.at(-1).t });
    isStale = true;
  }

  // The last index at which `key` is not above the value.
  function search(length, key, value) {
    let low = 0, high = length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (key(middle) <= value) low = middle; else high = middle - 1;
    }
    return low;
  }

  const metres = (units, axis) => scene.corner[axis] + units * scene.unit;
  const pixelX = (x) => canvas.width / 2 + (x - view.x) * view.scale;
  const pixelY = (y) => canvas.height / 2 - (y - view.y) * view.scale;
  const shade = (density) => `rgba(213, 94, 0, ${Math.min(density / 5, 0.8)})`;
  const level = () => Number($("level").value);
  const pathsOf = ({ type, coordinates }) => ({ Polygon: coordinates, LineString: [coordinates], Point: [[coordinates]] })[type];
  const onLevel = () => scene.plan.filter((feature) => feature.properties.level === level());
  const levels = [...new Set(scene.plan.map((feature) => feature.properties.level))].sort((a, b) => b - a);
  const isHere = (at) => levels.every((other) => Math.abs(at - level()) <= Math.abs(at - other) + 0.01);

  function peopleNow() {
    const number = search(frames.length, (index) => frames[index].t, now), frame = frames[number], people = [];
    if (!frame) return people;
    const next = frames[number + 1] ?? frame, span = next.t - frame.t || 1, share = Math.max(now - frame.t, 0) / span;
    for (let row = 0, later = 0; row < frame.id.length; row++) {
      const id = frame.id[row];
      while (next.id[later] < id) later++;
      const stays = next.id[later] === id;
      if ((!stays && share > 0.5) || !isHere(frame.level[row] / 100)) continue;
      const dx = stays ? next.x[later] - frame.x[row] : 0, dy = stays ? next.y[later] - frame.y[row] : 0;
      people.push({ id, x: metres(frame.x[row] + dx * share, 0), y: metres(frame.y[row] + dy * share, 1),
        speed: Math.hypot(dx, dy) * scene.unit / span, regime: frame.regime[row], density: frame.density[row] / 10,
        fx: frame.fx?.[row] / 10, fy: frame.fy?.[row] / 10 });
    }
    return people;
  }

  function colouring() {
    const by = $("colour").value, cycled = (names) => names.map((name, index) => [name || "the street", PALETTE[index % PALETTE.length]]);
    if (by === "regime") return { key: cycled(scene.regimes), of: (person) => person.regime };
    if (by !== "speed") return { key: cycled(scene.groups[by].names), of: (person) => scene.groups[by].of[person.id] };
    const key = SPEEDS.map(([top, colour]) => [top < Infinity ? `under ${top} m/s` : "faster", colour]);
    return { key, of: (person) => SPEEDS.findIndex(([top]) => person.speed < top) };
  }

  function trace(paths) {
    for (const path of paths) path.forEach(([x, y], index) => pen[index ? "lineTo" : "moveTo"](pixelX(x), pixelY(y)));
  }

  function drawPlan() {
    for (const { properties: { kind }, geometry } of onLevel()) {
      pen.beginPath();
      trace(pathsOf(geometry));
      pen.fillStyle = kind === "walkable" ? "#ffffff" : "#e1e5ea";
      if (geometry.type === "Polygon") pen.fill("evenodd");
      pen.strokeStyle = LINES[kind] ?? "#9aa5b1";
      pen.lineWidth = (kind in LINES ? 2.5 : 1) * devicePixelRatio;
      pen.stroke();
    }
  }

  function drawDensity() {
    const squares = new Map(), size = OVERLAY_M * view.scale;
    for (const { x, y, density } of shown) {
      const square = `${Math.floor(x / OVERLAY_M)} ${Math.floor(y / OVERLAY_M)}`;
      squares.set(square, Math.max(squares.get(square) ?? 0, density));
    }
    for (const [square, density] of squares) {
      const [x, y] = square.split(" ").map((index) => index * OVERLAY_M);
      pen.fillStyle = shade(density);
      pen.fillRect(pixelX(x), pixelY(y) - size, size, size);
    }
  }

  function stroke(paths, colour, width) {
    pen.beginPath();
    trace(paths);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width * devicePixelRatio });
    pen.stroke();
  }

  function draw() {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    drawPlan();
    shown = peopleNow();
    if ($("density").checked) drawDensity();
    const { key, of } = colouring(), radius = Math.max(0.2 * view.scale, 1.3 * devicePixelRatio), groups = key.map(() => []);
    for (const person of shown) groups[of(person)].push(person);
    groups.forEach((group, index) => {
      pen.fillStyle = key[index][1];
      // Squares are several times quicker, and look the same while they are small.
      if (radius < 3 * devicePixelRatio) for (const { x, y } of group) pen.fillRect(pixelX(x) - radius, pixelY(y) - radius, 2 * radius, 2 * radius);
      else for (const { x, y } of group) {
        const across = pixelX(x), down = pixelY(y);
        if (across < -radius || down < -radius || across > canvas.width + radius || down > canvas.height + radius) continue;
        pen.beginPath();
        pen.arc(across, down, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    });
    if ($("forces").checked) stroke(shown.map(({ x, y, fx, fy }) => [[x, y], [x + fx / 4, y + fy / 4]]), "#1f2933", 1);
    if (chosen !== null) {
      stroke(track.slice(1).flatMap((at, index) => (isHere(at.level) ? [[[track[index].x, track[index].y], [at.x, at.y]]] : [])), "#cc79a7", 2);
      drawCurves();
    }
    $("time").value = now;
    $("clock").textContent = scene.clock === null ? `${now.toFixed(0)} s` : new Date(1000 * (scene.clock + now)).toISOString().slice(11, 19);
    $("count").textContent = `${shown.length.toLocaleString("en")} shown`;
  }

  function factor(name, density) {
    const rows = scene.tables[name], index = search(rows.length, (row) => rows[row][0], density);
    const [from, value] = rows[index], [to, next] = rows[index + 1] ?? [Infinity, value];
    return value + (scene.tables.interpolate ? (next - value) * Math.max(density - from, 0) / (to - from) : 0);
  }

  function follow() {
    track = [];
    for (const frame of frames) {
      const row = search(frame.id.length, (index) => frame.id[index], chosen), last = track.at(-1);
      if (frame.id[row] !== chosen) continue;
      const at = { t: frame.t, x: metres(frame.x[row], 0), y: metres(frame.y[row], 1), level: frame.level[row] / 100, density: frame.density[row] / 10, felt: frame.felt[row] / 10 };
      at.speed = last ? Math.hypot(at.x - last.x, at.y - last.y) / (at.t - last.t) : 0;
      track.push(at);
    }
    const { type, destination } = scene.groups;
    $("who").textContent = `Person ${chosen}: ${type.names[type.of[chosen]]}, bound for ${destination.names[destination.of[chosen]] || "the street"}`;
  }

  function drawCurves() {
    if (!track.length) return;
    const current = track[search(track.length, (index) => track[index].t, now)], first = track[0].t, span = track.at(-1).t - first || 1;
    for (const figure of $("person").querySelectorAll("figure")) {
      const name = figure.dataset.curve, value = (at) => at[name] ?? factor(name.replace("table-", ""), at.felt);
      const top = Math.max(1, ...track.map(value)), place = (at) => `${100 * (at.t - first) / span},${29 - 28 * value(at) / top}`;
      figure.querySelector("polyline").setAttribute("points", track.map(place).join(" "));
      figure.querySelector("path").setAttribute("d", `M${100 * (current.t - first) / span} 0v30`);
      figure.querySelector("output").textContent = value(current).toFixed(2);
    }
  }

  function showKey() {
    const shades = $("density").checked ? [1, 2, 4].map((density) => [`${density} people/m²`, shade(density)]) : [];
    $("key").replaceChildren(...[...colouring().key, ...shades].map(([name, colour]) => {
      const entry = Object.assign(document.createElement("span"), { className: "key" }), swatch = document.createElement("i");
      swatch.style.background = colour;
      entry.append(swatch, name);
      return entry;
    }));
  }

  function fit() {
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const points = onLevel().flatMap(({ geometry }) => pathsOf(geometry).flat());
    const [[west, east], [south, north]] = [0, 1].map((axis) => points.reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]));
    Object.assign(view, { x: (west + east) / 2, y: (south + north) / 2,
      scale: 0.94 * Math.min(canvas.width / (east - west), canvas.height / (north - south)) });
  }

  function placeOf(event) {
    const perPixel = canvas.width / canvas.clientWidth;
    return [view.x + (event.offsetX * perPixel - canvas.width / 2) / view.scale, view.y - (event.offsetY * perPixel - canvas.height / 2) / view.scale];
  }

  function zoom(by, [x, y] = [view.x, view.y]) {
    Object.assign(view, { x: x + (view.x - x) / by, y: y + (view.y - y) / by, scale: view.scale * by });
  }

  function play(on) {
    playing = on;
    $("play").textContent = on ? "Pause" : "Play";
    if (on && !$("scene").dataset.live && now >= frames.at(-1)?.t) now = frames[0].t;
  }

  function choose(event) {
    const [x, y] = placeOf(event), away = (person) => Math.hypot(person.x - x, person.y - y);
    const nearest = shown.reduce((best, person) => (!best || away(person) < away(best) ? person : best), null);
    chosen = nearest && away(nearest) < Math.max(0.5, 15 * devicePixelRatio / view.scale) ? nearest.id : null;
    $("person").hidden = chosen === null;
    if (chosen !== null) follow();
  }

  const on = (target, type, act) => target.addEventListener(type, (event) => { act(event); isStale = true; }, { passive: false });
  let dragged = null;
  on($("play"), "click", () => play(!playing));
  on($("time"), "input", () => { now = Number($("time").value); });
  on($("level"), "change", fit);
  on($("fit"), "click", fit);
  on(window, "resize", () => {
    // A phone's address bar resizes the window as one scrolls, and that must not undo the zoom.
    if (Math.abs(canvas.width - canvas.clientWidth * devicePixelRatio) > 1) fit();
    else canvas.height = canvas.clientHeight * devicePixelRatio;
  });
  on($("in"), "click", () => zoom(1.5));
  on($("out"), "click", () => zoom(1 / 1.5));
  for (const name of ["colour", "density", "forces"]) on($(name), "change", showKey);
  on(canvas, "wheel", (event) => { event.preventDefault(); zoom(Math.exp(-event.deltaY / 400), placeOf(event)); });
  on(canvas, "pointerdown", (event) => { dragged = { from: placeOf(event), x: event.clientX, y: event.clientY }; });
  on(canvas, "pointermove", (event) => {
    if (!dragged || !event.buttons) return;
    const [x, y] = placeOf(event);
    Object.assign(view, { x: view.x + dragged.from[0] - x, y: view.y + dragged.from[1] - y });
  });
  on(canvas, "pointerup", (event) => {
    if (dragged && Math.hypot(event.clientX - dragged.x, event.clientY - dragged.y) < 5) choose(event);
    dragged = null;
  });

  function tick(milliseconds) {
    if (playing && frames.length) {
      now = Math.min(Math.max(now, frames[0].t) + Math.min(milliseconds - lastTick, 200) / 1000 * $("speed").value, frames.at(-1).t);
      if (now === frames.at(-1).t && !$("scene").dataset.live) play(false);
      isStale = true;
    }
    if (isStale) draw();
    [lastTick, isStale] = [milliseconds, false];
    requestAnimationFrame(tick);
  }

  async function watch() {
    play(true);
    for (let isOver = false; !isOver; await new Promise((resolve) => setTimeout(resolve, 300))) {
      const response = await fetch(`frames?after=${Math.round(1000 * (frames.at(-1)?.t ?? -1))}`).catch(() => null);
      if (response) await unpack(await response.arrayBuffer());
      for (let points = frames.reduce((sum, frame) => sum + frame.id.length, 0); points > MOST_LIVE_POINTS;) points -= frames.shift().id.length;
      if (chosen !== null) follow();
      isOver = !response || response.headers.get("Run-Finished") === "1";
    }
    delete $("scene").dataset.live;
    $("status").textContent = "The run has ended.";
  }

  $("level").append(...levels.map((each) => new Option(`Level ${each}`, each)));
  $("level").hidden = levels.length < 2;
  fit();
  showKey();
  requestAnimationFrame(tick);
  if ($("scene").dataset.live) await watch();
  else {
    const text = atob($("frames").textContent), bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    await unpack(bytes);
    now = frames.reduce((busiest, frame) => (frame.id.length > busiest.id.length ? frame : busiest)).t;
  }
  canvas.dataset.ready = "true";
})();
