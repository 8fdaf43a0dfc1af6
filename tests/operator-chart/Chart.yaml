# A stand-in for bootc-operator's Helm chart, with its names and labels.
apiVersion: v2
name: bootc-operator
version: 0.0.0
