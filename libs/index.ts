export * from 'nest-cloud-kubernetes/core';
