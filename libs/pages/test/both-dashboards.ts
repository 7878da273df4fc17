import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { EurekaServerModule } from 'nest-cloud-kubernetes/eureka-server';
import { HealthModule } from 'nest-cloud-kubernetes/health';

@Module({
  imports: [
    HealthModule.forRoot({ endpoints: { web: { exposure: { include: ['dashboard'] } } } }),
    EurekaServerModule.forRoot(),
  ],
})
class AppModule {}

async function main() {
  const app = await NestFactory.create(AppModule);
  await app.listen(0, '127.0.0.1');
  console.log(`Serving at ${await app.getUrl()}`);
}

void main();
