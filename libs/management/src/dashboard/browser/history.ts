import { appended } from 'nest-cloud-kubernetes/pages/internal';
import type { InstanceView } from '../../endpoints/services.js';
import type { DashboardData } from '../dashboard-data.js';

/** The traffic between two polls. */
export interface Point {
  readonly callsPerSecond: number;
  readonly failuresPerSecond: number;
  readonly latencyMs: number;
}

/** Turns the app's running totals into rates over time. It lives in the page, so an app that nobody watches keeps nothing. */
export class TrafficHistory {
  overall: Point[] = [];
  tracks = new Map<string, { readonly totals: InstanceView; readonly points: Point[] }>();
  #previous: DashboardData | undefined;

  add(data: DashboardData): void {
    // The first answer of a process has nothing to be compared with.
    const seconds = this.#previous?.startedAt === data.startedAt ? (data.uptimeMs - this.#previous.uptimeMs) / 1000 : 0;
    const before = this.tracks;
    const latest: Point[] = [];
    this.#previous = data;
    this.tracks = new Map();
    for (const { serviceId, instances } of data.services) {
      for (const totals of instances) {
        const key = `${serviceId} ${totals.instanceId}`;
        const track = seconds > 0 ? before.get(key) : undefined;
        const point = track && pointBetween(track.totals, totals, seconds);
        if (point) latest.push(point);
        this.tracks.set(key, { totals, points: point ? appended(track?.points, point) : [] });
      }
    }
    this.overall = seconds > 0 ? appended(this.overall, combined(latest)) : [];
  }

  of(serviceId: string, instanceId: string): Point[] {
    return this.tracks.get(`${serviceId} ${instanceId}`)?.points ?? [];
  }
}

function pointBetween(before: InstanceView, after: InstanceView, seconds: number): Point {
  return {
    callsPerSecond: Math.max(0, after.attempts - before.attempts) / seconds,
    failuresPerSecond: Math.max(0, after.failures - before.failures) / seconds,
    latencyMs: after.latencyMs ?? 0,
  };
}

/** Latency is weighted by calls, as callers feel it. */
function combined(points: readonly Point[]): Point {
  const callsPerSecond = sum(points.map((point) => point.callsPerSecond));
  return {
    callsPerSecond,
    failuresPerSecond: sum(points.map((point) => point.failuresPerSecond)),
    latencyMs: sum(points.map((point) => point.latencyMs * point.callsPerSecond)) / (callsPerSecond || 1),
  };
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
