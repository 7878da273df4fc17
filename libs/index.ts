export * from 'nest-cloud-kubernetes/core';
export * from 'nest-cloud-kubernetes/environment';
export * from 'nest-cloud-kubernetes/profile';
export * from 'nest-cloud-kubernetes/kubernetes';
export * from 'nest-cloud-kubernetes/discovery';
export * from 'nest-cloud-kubernetes/config';
export * from 'nest-cloud-kubernetes/health';
export * from 'nest-cloud-kubernetes/leader';
