// Replaces a class's method with one that goes through the app's `Spillway`.
import { Inject, UseFilters, UseInterceptors } from '@nestjs/common';
import { Observable } from 'rxjs';
import { Spillway } from '../../spillway.js';
import { RefusedMessageFilter, RefusedMessageInterceptor } from './messages.js';
import { MethodCaller } from './method-caller.js';
import type { MethodCall } from './observables.js';
import { isRoute } from './routes.js';

export type Method = (this: Host, ...args: never[]) => unknown;
export type Host = Record<string | symbol, unknown>;
export type Around = (spillway: Spillway, key: string, host: Host, args: never[]) => Omit<MethodCall, 'invoke'>;

/** Nest injects the app's `Spillway` under this name, so that two apps in one process stay apart. */
const INJECTED = '__spillway';

/** TypeScript records a return type only where the method states one. */
function statesObservable(prototype: object, name: string | symbol): boolean | undefined {
  const stated: unknown = Reflect.getMetadata('design:returntype', prototype, name);
  return stated === Observable || stated === Promise ? stated === Observable : undefined;
}

export function wrapMethod(key: string | undefined, around: Around, skipsRoutes: boolean): MethodDecorator {
  return (prototype, name, descriptor: PropertyDescriptor) => {
    const original = descriptor.value as Method;
    const label = `${prototype.constructor.name}.${String(name)}`;
    const caller = new MethodCaller(statesObservable(prototype, name));
    function guarded(this: Host, ...args: never[]): unknown {
      const invoke = (): unknown => original.apply(this, args);
      if (skipsRoutes && isRoute((prototype as Host)[name])) return invoke();
      const spillway = this[INJECTED];
      if (spillway instanceof Spillway) return caller.call({ invoke, ...around(spillway, key ?? label, this, args) });
      return Promise.reject(new TypeError(`${label} can only be called once NestJS has constructed its class`));
    }
    // Decorators below this one have marked the original.
    for (const mark of Reflect.getOwnMetadataKeys(original)) {
      Reflect.defineMetadata(mark, Reflect.getOwnMetadata(mark, original), guarded);
    }
    descriptor.value = Object.defineProperty(guarded, 'name', { value: original.name });
    Inject(Spillway)(prototype, INJECTED);
    UseInterceptors(RefusedMessageInterceptor)(prototype, name, descriptor);
    UseFilters(RefusedMessageFilter)(prototype, name, descriptor);
  };
}
