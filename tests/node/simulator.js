// A DIS simulator on open-dis, with one entity that stands at a height above a point of the world's plane. It
// prints each PDU that it hears as a line of JSON, and keeps the bytes for text2pcap.
//
//   node simulator.js GATEWAY-PORT OWN-PORT LAT,LON X,Y,HEIGHT PDUS DUMP-FILE
import { createSocket } from "node:dgram";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const dis = createRequire(import.meta.url)("open-dis");

const [gatewayPort, ownPort, originText, positionText, wanted, dumpFile] = process.argv.slice(2);
const [lat, lon] = originText.split(",").map(Number);
const [x, y, height] = positionText.split(",").map(Number);

// The plane's axes come from differences between open-dis's own geocentric points.
/** @param {number} north degrees @param {number} east degrees @param {number} alt metres @returns {number[]} */
function near(north, east, alt) {
  const point = new dis.CoordinateConversion().getXYZfromLatLonAltDegrees({
    lat: lat + north,
    lon: lon + east,
    alt,
  });
  return [point.x, point.y, point.z];
}

/** @param {number[]} from @param {number[]} to */
function direction(from, to) {
  const step = to.map((value, i) => value - from[i]);
  return step.map((value) => value / Math.hypot(...step));
}

const origin = near(0, 0, 0);
const east = direction(near(0, -0.001, 0), near(0, 0.001, 0));
const north = direction(near(-0.001, 0, 0), near(0.001, 0, 0));
const up = direction(origin, near(0, 0, 1000));
const ours = origin.map((value, i) => value + x * east[i] + y * north[i] + height * up[i]);

const socket = createSocket("udp4");

/** @param {boolean} active @param {() => void} [then] */
function announce(active, then) {
  const pdu = new dis.EntityStatePdu();
  pdu.exerciseID = 9;
  Object.assign(pdu.entityID, { site: 11, application: 12, entity: 13 });
  Object.assign(pdu.entityLocation, { x: ours[0], y: ours[1], z: ours[2] });
  pdu.entityAppearance = active ? 0 : 1 << 23;
  const bytes = new ArrayBuffer(144);
  pdu.encodeToBinary(new dis.OutputStream(bytes));
  socket.send(new Uint8Array(bytes), Number(gatewayPort), "127.0.0.1", then);
}

/** @type {string[]} */
const dump = [];
/** @type {NodeJS.Timeout} */
let heartbeat;

socket.on("message", (datagram) => {
  if (dump.length === Number(wanted)) return;
  const pdu = new dis.EntityStatePdu();
  pdu.initFromBinary(new dis.InputStream(new Uint8Array(datagram).buffer));
  const { entityLocation: at, entityID: id } = pdu;
  const location = [at.x, at.y, at.z];
  console.log(
    JSON.stringify({
      marking: pdu.marking.getMarking().replaceAll("\0", ""),
      id: [id.site, id.application, id.entity],
      exercise: pdu.exerciseID,
      location,
      position: [east, north, up].map((axis) =>
        axis.reduce((sum, part, i) => sum + part * (location[i] - origin[i]), 0),
      ),
    }),
  );
  dump.push(`0000 ${datagram.toString("hex").replace(/../g, "$& ")}\n`);
  if (dump.length < Number(wanted)) return;
  writeFileSync(dumpFile, dump.join(""));
  clearInterval(heartbeat);
  announce(false, () => socket.close());
});

socket.bind(Number(ownPort), "127.0.0.1", () => (heartbeat = setInterval(() => announce(true), 100)));
setTimeout(() => process.exit(1), 60_000).unref();
