# A RayJob on the images of docker/Dockerfile. Push them where your cluster pulls from, then:
#   kubectl create configmap stess-configs --from-file=configs
#   kubectl apply -f cluster/kuberay.yaml
# A failed job gets a new Ray cluster, and continues from its checkpoint on the volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: stess-runs}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: stess}
spec:
  entrypoint: >-
    python /opt/stess/cluster/train.py /configs/own_scene.yaml
    ray.actors=8 ray.cpus_per_actor=1 ray.wait_seconds=1800 --out /runs/first
  backoffLimit: 5
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "1"}  # after the other workers' share, too little for an actor
      template:
        spec:
          securityContext: {fsGroup: 1000}
          containers:
            - name: head
              image: stess-learner:latest
              resources:
                limits: {cpu: "4", memory: 8Gi, nvidia.com/gpu: "1"}
              volumeMounts:
                - {name: runs, mountPath: /runs}
                - {name: configs, mountPath: /configs, readOnly: true}
          volumes:
            - {name: runs, persistentVolumeClaim: {claimName: stess-runs}}
            - {name: configs, configMap: {name: stess-configs}}
    workerGroupSpecs:
      - groupName: actors
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: actors
                image: stess-actor:latest
                resources:
                  limits: {cpu: "4", memory: 4Gi}
