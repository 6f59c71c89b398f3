// Loaded into a process and its workers by `fillableDisk`. While the room file exists, it holds the bytes that are left.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { resolve, sep } from 'node:path';

const { TEST_DISK_FOLDER: folder, TEST_DISK_ROOM_FILE: roomFile } = process.env;
const real = { ...fs };
const realPromises = { ...fs.promises };
const openOnDisk = new Set();

const isOnDisk = (file) =>
  typeof file === 'number' ? openOnDisk.has(file) : (resolve(String(file)) + sep).startsWith(folder + sep);

function room() {
  if (!real.existsSync(roomFile)) return Infinity;
  try {
    return Number(real.readFileSync(roomFile, 'utf8'));
  } catch {
    return Infinity;
  }
}

/** As on a real disk, a write that does not fit takes what room there was. */
function take(bytes) {
  const left = room();
  if (left === Infinity || bytes <= 0) return;
  // Never creates the file, in case the test has just freed the disk.
  if (left > 0) real.writeFileSync(roomFile, String(Math.max(0, left - bytes)).padEnd(20), { flag: 'r+' });
  if (bytes > left) throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
}

function noteOpened(path, descriptor) {
  if (isOnDisk(path)) openOnDisk.add(descriptor);
  else openOnDisk.delete(descriptor);
}

fs.openSync = (path, ...rest) => {
  const descriptor = real.openSync(path, ...rest);
  noteOpened(path, descriptor);
  return descriptor;
};

fs.closeSync = (descriptor) => {
  openOnDisk.delete(descriptor);
  real.closeSync(descriptor);
};

fs.writeSync = (descriptor, data, ...rest) => {
  if (isOnDisk(descriptor) && room() < Infinity) {
    const [, length = Buffer.byteLength(data), position] = typeof data === 'string' ? [] : rest;
    take(typeof position === 'number' ? position + length - real.fstatSync(descriptor).size : length);
  }
  return real.writeSync(descriptor, data, ...rest);
};

fs.writeFileSync = (file, data, ...rest) => {
  if (isOnDisk(file)) take(Buffer.byteLength(data));
  real.writeFileSync(file, data, ...rest);
};

fs.promises.writeFile = async (file, data, ...rest) => {
  if (isOnDisk(file)) take(Buffer.byteLength(data));
  await realPromises.writeFile(file, data, ...rest);
};

fs.promises.open = async (path, ...rest) => {
  const handle = await realPromises.open(path, ...rest);
  const writeFile = handle.writeFile.bind(handle);
  handle.writeFile = async (data, ...options) => {
    if (isOnDisk(path)) take(Buffer.byteLength(data));
    await writeFile(data, ...options);
  };
  return handle;
};

fs.statfsSync = (path) => {
  const stats = real.statfsSync(path);
  return isOnDisk(path) ? { ...stats, bavail: Math.min(stats.bavail, Math.floor(room() / stats.bsize)) } : stats;
};

syncBuiltinESMExports();
