import { Module, type NestModule } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { flagKeyIn, FLAGS_PATH } from '@spillway/contract';
import type { RequestHandler } from 'express';
import { DeliveryModule } from '../delivery/delivery.module.js';
import { OfrepController } from './ofrep.controller.js';

/** Makes one path segment of a key that its provider sent unescaped. */
const escapeKey: RequestHandler = (request, _response, next) => {
  const key = flagKeyIn(request.path);
  if (key !== undefined) request.url = `${FLAGS_PATH}/${encodeURIComponent(key)}`;
  next();
};

@Module({ imports: [DeliveryModule], controllers: [OfrepController] })
export class OfrepModule implements NestModule {
  constructor(private readonly host: HttpAdapterHost) {}

  configure(): void {
    this.host.httpAdapter.use(escapeKey);
  }
}
